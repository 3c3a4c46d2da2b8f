# These run the built programs and the installed Python package as their users do.
file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  string(REPLACE "test_" "client_" name ${name})
  add_test(NAME ${name} COMMAND ${KTD_PYTHON} -B -m pytest -q -p no:cacheprovider ${suite})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;BUILD_DIRECTORY=${PROJECT_BINARY_DIR}")
endforeach()
