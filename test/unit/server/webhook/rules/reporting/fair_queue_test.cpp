#include "server/webhook/rules/reporting/fair_queue.h"

#include "leader.h"

namespace allot::reporting_test {

using Is = WriteResult::Is;

std::string drain(FairQueue<std::string>& queue, Instant now = start) {
  std::string order;
  while (const auto item = queue.take(now)) {
    order += (order.empty() ? "" : " ") + *item;
    queue.finish(*item, Is::written, now);
  }
  return order;
}

TEST_CASE("teams take turns, and so do the namespaces of one team") {
  FairQueue<std::string> queue;
  for (const std::string item : {"x1", "x2", "x3"}) queue.add(item, {"a", "x"});
  queue.add("y1", {"a", "y"});
  for (const std::string item : {"z1", "z2"}) queue.add(item, {"b", "z"});
  queue.add("x1", {"a", "x"});
  CHECK(drain(queue) == "x1 z1 y1 z2 x2 x3");
  CHECK(queue.empty());
}

TEST_CASE("an item leaves the background when someone waits for it, and does not go back") {
  FairQueue<std::string> queue;
  for (const std::string item : {"1", "2", "3", "4"}) queue.add(item, Party{"a"}.in_background());
  REQUIRE(queue.take(start) == "1");
  queue.add("4", {"a", "x"});
  queue.add("4", Party{"a"}.in_background());
  queue.finish("1", Is::written, start);
  CHECK(drain(queue) == "4 2 3");
}

TEST_CASE("the background gets one in eight turns while other work waits") {
  FairQueue<std::string> queue;
  for (const std::string item : {"a", "b", "c"}) queue.add(item, Party{"team"}.in_background());
  for (int number = 1; number <= 9; ++number) queue.add(std::to_string(number), {"team", "x"});
  CHECK(drain(queue) == "a 1 2 3 4 5 6 7 b 8 9 c");
}

TEST_CASE("a write that hangs holds up only its team, and an item that is added meanwhile comes again") {
  FairQueue<std::string> queue;
  queue.add("hangs", {"a", "x"});
  queue.add("sibling", {"a", "y"});
  queue.add("other", {"b", "z"});
  REQUIRE(queue.take(start) == "hangs");
  queue.add("hangs", {"a", "x"});
  CHECK(drain(queue) == "other");
  queue.finish("hangs", Is::written, start);
  CHECK(drain(queue) == "sibling hangs");
}

TEST_CASE("an item that fails backs off alone, and less far if the API server did not answer") {
  for (const auto& [result, longest] : {std::pair(Is::refused, 30s), std::pair(Is::unanswered, 4s)}) {
    FairQueue<std::string> queue;
    queue.add("bad", {"a", "x"});
    Instant now = start;
    for (Duration backoff = 500ms; backoff < 200s; backoff *= 2) {
      REQUIRE(queue.take(now) == "bad");
      queue.finish("bad", result, now);
      queue.add("bad", {"a", "x"});
      queue.add("good", {"a", "x"});
      CHECK(drain(queue, now) == "good");
      CHECK_FALSE(queue.take(now));
      CHECK(queue.next_at() - now == std::min<Duration>(backoff, longest));
      now = queue.next_at();
    }
  }
}

TEST_CASE("all items keep to one rate, of which one that is not needed costs nothing") {
  FairQueue<std::string> queue(1s, 2);
  for (const std::string item : {"1", "2", "3", "4", "5"}) queue.add(item, {"a", "x"});
  queue.finish(*queue.take(start), Is::not_needed, start);
  CHECK(drain(queue) == "2 3");
  CHECK(queue.next_at() == start + 1s);
  CHECK(drain(queue, start + 1s) == "4");
}

}  // namespace allot::reporting_test
