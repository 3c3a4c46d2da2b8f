find_package(spdlog CONFIG REQUIRED)

ktd_sources(sources .)
add_library(ktd_jobs STATIC ${sources})
target_link_libraries(ktd_jobs PUBLIC ktd_store PRIVATE spdlog::spdlog)
