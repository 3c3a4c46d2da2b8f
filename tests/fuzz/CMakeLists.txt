# scripts/fuzz builds the program, with Clang. This keeps its source compiling in every build.
add_library(formula_fuzzer OBJECT formula_fuzzer.cc)
target_compile_options(formula_fuzzer PRIVATE -O0)
target_link_libraries(formula_fuzzer PRIVATE kerneltd_core)
