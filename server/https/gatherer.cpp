#include "server/https/gatherer.h"

namespace allot {

void StreamPace::count_piece(Timer::time_point now) {
  if (now - window_began_ >= window) {
    pieces_before_ = now - window_began_ < 2 * window ? pieces_ : 0;
    pieces_ = 0;
    window_began_ = now;
  }
  ++pieces_;
}

Gatherer::Gatherer(Socket& socket)
    : socket_(socket), deadline_(socket.get_executor(), [this] {
        is_gathering_ = false;
        deadline_.expires_never();
        wake_at(1);
      }) {}

void Gatherer::on_piece(Timer::time_point now) {
  pace_.count_piece(now);
  if (is_gathering_ || !pace_.is_busy()) return;
  is_gathering_ = true;
  deadline_.expires_at(now + longest_delay);
  wake_at(enough_bytes);
}

// If the socket has been closed, its reader finds out.
void Gatherer::wake_at(int bytes) {
  boost::system::error_code closed;
  socket_.set_option(Socket::receive_low_watermark(bytes), closed);
}

}  // namespace allot
