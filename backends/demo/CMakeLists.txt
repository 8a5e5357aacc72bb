opfuzz_add_backend()
