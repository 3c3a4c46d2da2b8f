find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

ktd_sources(sources .)
add_library(ktd_store STATIC ${sources})
target_link_libraries(ktd_store
  PUBLIC ktd_messages ktd_threads
  PRIVATE absl::cleanup OpenSSL::Crypto PostgreSQL::PostgreSQL SQLiteCpp SQLite::SQLite3 ZLIB::ZLIB)
