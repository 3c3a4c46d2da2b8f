add_library(ktd_test_recorded STATIC mountain_car.cc records.cc)
target_link_libraries(ktd_test_recorded PUBLIC kerneltd_core GTest::gmock)
