# A user's project. It is given a source, its language, and a linkage.
cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES ${language})
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)

add_executable(program "${source}")
set_source_files_properties("${source}" PROPERTIES LANGUAGE ${language})

find_package(berth REQUIRED)
if(linkage STREQUAL "static")
  find_package(berth REQUIRED COMPONENTS static)
  target_link_libraries(program PRIVATE berth::static)
else()
  target_link_libraries(program PRIVATE berth::berth)
endif()
