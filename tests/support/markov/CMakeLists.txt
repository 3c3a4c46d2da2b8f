add_library(ktd_test_markov STATIC known_problem.cc)
target_compile_definitions(ktd_test_markov PRIVATE KTD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(ktd_test_markov PUBLIC ktd_messages GTest::gmock)
