find_package(Protobuf QUIET)
find_library(ONNX_PROTO_LIBRARY onnx_proto)
find_path(ONNX_TEST_DATA node/test_abs PATHS /usr/share/libonnx-testdata/data)
opfuzz_test_folder_needs(Protobuf_FOUND ONNX_PROTO_LIBRARY ONNX_TEST_DATA)

opfuzz_add_test_folder(${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_sources(onnx_tests PRIVATE node_case.cpp translation.cpp)
file(CONFIGURE OUTPUT onnx_data.h CONTENT "inline constexpr const char* kOnnxData = \"@ONNX_TEST_DATA@\";\n")
target_include_directories(onnx_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
