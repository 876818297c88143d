#pragma once

#include "server/https/socket.h"
#include "server/system/timer.h"

namespace allot {

// Tells whether the pieces of a stream come so fast that it pays to read several at a time.
class StreamPace {
 public:
  static constexpr std::chrono::milliseconds window{100};
  static constexpr int busy_pieces = 30;  // In this window, or in the one just before it.

  void count_piece(Timer::time_point now);
  bool is_busy() const { return pieces_ >= busy_pieces || pieces_before_ >= busy_pieces; }

 private:
  Timer::time_point window_began_;
  int pieces_ = 0;
  int pieces_before_ = 0;
};

// Waking a thread costs more than reading a watch event. So while a stream is busy, the kernel gathers what arrives
// for a moment before it wakes the reader. A quiet stream is not delayed, and neither is a reader that is behind.
class Gatherer {
 public:
  static constexpr std::chrono::milliseconds longest_delay{10};
  static constexpr int enough_bytes = 32 << 10;

  explicit Gatherer(Socket& socket);

  // Call it for each piece that was read.
  void on_piece(Timer::time_point now);

 private:
  void wake_at(int bytes);

  Socket& socket_;
  Deadline deadline_;
  StreamPace pace_;
  bool is_gathering_ = false;
};

}  // namespace allot
