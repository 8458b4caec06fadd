#pragma once

#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::api {

// From now on, a fault on a device address is the finding `host-access`. Every fault then goes on to the program.
void report_host_accesses(const memory::AddressSpace& memory, report::Sink& sink);

}  // namespace gridlock::api
