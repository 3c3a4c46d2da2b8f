foreach(name textbook_benchmark controls_benchmark)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bin/${name}
    CONTENT "#!/bin/sh
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 BUILD_DIRECTORY='${PROJECT_BINARY_DIR}'
export PYTHONPATH='${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/client/python'
exec '${KTD_PYTHON}' -B '${CMAKE_CURRENT_SOURCE_DIR}/${name}.py' \"$@\"
"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endforeach()
