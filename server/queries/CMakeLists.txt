ktd_sources(sources .)
add_library(ktd_queries STATIC ${sources})
target_link_libraries(ktd_queries PUBLIC ktd_jobs ktd_messages ktd_threads)
