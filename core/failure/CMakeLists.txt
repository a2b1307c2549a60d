# A target of its own, which the other folders use without seeing the rest of the core.
add_library(akscan_failure OBJECT failure.c)
target_include_directories(akscan_failure PUBLIC .)
