#include "server/system/clock.h"

#include <ctime>

namespace allot {

Instant boot_now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return Instant(std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec));
}

WallTime wall_now() { return WallTime(std::chrono::seconds(std::time(nullptr))); }

}  // namespace allot
