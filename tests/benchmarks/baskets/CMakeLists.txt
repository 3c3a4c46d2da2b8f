find_package(Eigen3 CONFIG REQUIRED)
find_library(StOpt_LIBRARY stopt REQUIRED)

ktd_benchmark(baskets_benchmark ktd_test_baskets ktd_test_markov Eigen3::Eigen PkgConfig::QuantLib
              ${StOpt_LIBRARY})
