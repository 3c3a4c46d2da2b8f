find_package(Boost CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(QuantLib REQUIRED IMPORTED_TARGET GLOBAL quantlib)
# Some releases ask for -std=c++17, which would override our later standard.
list(FILTER QuantLib_CFLAGS_OTHER EXCLUDE REGEX "^-std=")
set_target_properties(PkgConfig::QuantLib
  PROPERTIES INTERFACE_COMPILE_OPTIONS "${QuantLib_CFLAGS_OTHER}")

add_library(ktd_test_options STATIC american_options.cc dense_reference.cc flat_option.cc
  smile_options.cc)
target_link_libraries(ktd_test_options PUBLIC kerneltd_core GTest::gmock PRIVATE Boost::headers)

add_library(ktd_test_quantlib STATIC quantlib_peer.cc)
target_link_libraries(ktd_test_quantlib PUBLIC ktd_test_options PRIVATE PkgConfig::QuantLib)
