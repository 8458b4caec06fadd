# Who may use whom. A folder uses only folders above it.
gridlock_library(support fmt::fmt-header-only Threads::Threads)
gridlock_library(ir support Boost::headers)
