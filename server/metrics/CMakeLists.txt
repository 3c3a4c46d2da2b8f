# Its CMake package would also ask for the libraries of an HTTP server and client that we leave out.
find_package(PkgConfig REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

ktd_sources(sources .)
add_library(ktd_metrics STATIC ${sources})
target_link_libraries(ktd_metrics PUBLIC ktd_queries PRIVATE PkgConfig::prometheus)
