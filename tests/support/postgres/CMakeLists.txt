# Debian keeps the server's programs off the PATH.
file(GLOB postgres_folders /usr/lib/postgresql/*/bin)
find_program(KTD_INITDB initdb HINTS ${postgres_folders})

add_library(ktd_test_postgres STATIC test_postgres.cc)
target_compile_definitions(ktd_test_postgres PRIVATE KTD_INITDB="${KTD_INITDB}")
target_link_libraries(ktd_test_postgres PUBLIC ktd_test_process)
