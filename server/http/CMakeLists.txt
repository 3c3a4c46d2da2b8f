find_package(Boost CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

ktd_sources(sources .)
add_library(ktd_http STATIC ${sources})
target_link_libraries(ktd_http
  PUBLIC ktd_access ktd_metrics ktd_queries
  PRIVATE Boost::headers ktd_text OpenSSL::SSL)
