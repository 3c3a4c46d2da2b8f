# scripts/fuzz builds the program. Other builds only compile it, to keep it up to date.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(model_file_fuzzer model_file_fuzzer.cc ../support/store/sample_answers.cc)
  target_link_options(model_file_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(model_file_fuzzer OBJECT model_file_fuzzer.cc)
endif()
target_link_libraries(model_file_fuzzer PRIVATE ktd_store)
