find_package(Vulkan QUIET)
if(NOT Vulkan_FOUND OR NOT Vulkan_GLSLC_EXECUTABLE)
  return()
endif()

opfuzz_add_backend(Vulkan::Vulkan)
target_include_directories(vulkan PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
foreach(bits 16 32)
  set(words "${CMAKE_CURRENT_BINARY_DIR}/swiglu_f${bits}.inc")
  add_custom_command(
    OUTPUT "${words}"
    COMMAND Vulkan::glslc --target-env=vulkan1.2 -DBITS=${bits} -mfmt=num -o "${words}"
            "${CMAKE_CURRENT_SOURCE_DIR}/swiglu.comp"
    DEPENDS swiglu.comp
    VERBATIM)
  target_sources(vulkan PRIVATE "${words}")
endforeach()
