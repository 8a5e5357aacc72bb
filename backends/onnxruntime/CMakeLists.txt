include(../common/Library.cmake)
opfuzz_add_table_backend(onnxruntime onnxruntime_c_api.h onnxruntime onnxruntime/core/session)
