#include "server/https/gatherer.h"

#include <catch2/catch.hpp>

#include "server/system/loop.h"

using namespace allot;
using namespace std::chrono_literals;

TEST_CASE("a stream is busy only while its pieces come fast") {
  StreamPace pace;
  Timer::time_point now = Timer::time_point() + 1h;
  const auto count_busy = [&](int pieces, Duration pause) {
    int busy = 0;
    for (int piece = 0; piece < pieces; ++piece) {
      pace.count_piece(now += pause);
      busy += pace.is_busy() ? 1 : 0;
    }
    return busy;
  };
  CHECK(count_busy(1000, 4ms) == 0);
  count_busy(100, 2ms);
  CHECK(count_busy(1000, 2ms) == 1000);
  CHECK(count_busy(1, 200ms) == 0);
  CHECK(count_busy(StreamPace::busy_pieces - 2, 0ms) == 0);
}

TEST_CASE("the last byte of a busy stream arrives though no more follow") {
  Loop loop;
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor(loop.executor(), {asio::ip::address_v4::loopback(), 0});
  Socket reader(loop.executor());
  reader.connect(acceptor.local_endpoint());
  Socket writer = acceptor.accept();
  const auto bytes_that_wake = [&] {
    Socket::receive_low_watermark mark;
    reader.get_option(mark);
    return mark.value();
  };

  Gatherer gatherer(reader);
  const auto now = Timer::clock_type::now();
  gatherer.on_piece(now);
  CHECK(bytes_that_wake() == 1);
  for (int round = 0; round < 2; ++round) {
    for (int piece = 0; piece < StreamPace::busy_pieces; ++piece) gatherer.on_piece(now);
    CHECK(bytes_that_wake() == Gatherer::enough_bytes);

    char byte = 'x';
    writer.send(asio::buffer(&byte, 1));
    loop.run_task(reader.async_wait(Socket::wait_read, use_task));
    CHECK(bytes_that_wake() == 1);
    CHECK(reader.receive(asio::buffer(&byte, 1)) == 1);
  }
}
