# scripts/fuzz builds the programs, with Clang. Other builds only compile them, to keep them current.
function(ktd_fuzzer name library)
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(${name} ${name}.cc ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${name}.cc ${ARGN})
    target_compile_options(${name} PRIVATE -O0)
  endif()
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

ktd_fuzzer(formula_fuzzer kerneltd_core)
ktd_fuzzer(model_file_fuzzer ktd_queries model_file_mutator.cc ../support/store/sample_answers.cc)
