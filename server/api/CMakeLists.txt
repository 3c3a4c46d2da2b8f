ktd_sources(sources .)
add_library(ktd_api STATIC ${sources})
target_link_libraries(ktd_api
  PUBLIC ktd_access ktd_jobs ktd_metrics ktd_queries kerneltd_stubs
  PRIVATE kerneltd_health ktd_reflection)
