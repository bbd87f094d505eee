# Fails unless the package that berth_DIR names meets the request.
cmake_minimum_required(VERSION 3.19)
project(request LANGUAGES NONE)
find_package(berth ${request} REQUIRED NO_DEFAULT_PATH PATHS "${berth_DIR}")
