find_package(Boost REQUIRED)
find_package(OpenSSL REQUIRED)

ktd_sources(sources .)
add_library(ktd_http STATIC ${sources})
target_link_libraries(ktd_http
  PUBLIC ktd_access ktd_metrics ktd_queries
  PRIVATE Boost::headers ktd_text OpenSSL::SSL)
# Beast takes far longer to optimise than the few microseconds that this would save a request.
set_source_files_properties(http_server.cc PROPERTIES COMPILE_OPTIONS -Og)
