find_package(Eigen3 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(QuantLib REQUIRED IMPORTED_TARGET quantlib)
find_library(StOpt_LIBRARY stopt REQUIRED)

ktd_benchmark(baskets_benchmark ktd_test_baskets ktd_test_markov Eigen3::Eigen PkgConfig::QuantLib
              ${StOpt_LIBRARY})
