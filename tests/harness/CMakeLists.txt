opfuzz_add_test_folder()
