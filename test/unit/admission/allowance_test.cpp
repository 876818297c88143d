#include "admission/allowance.h"

#include <catch2/catch.hpp>

#include "reviews.h"

namespace allot::allowance_test {

using Part = Allowance::Part;

constexpr std::size_t mebibyte = 1 << 20;

struct Weighty final : Object {
  std::size_t weight() const override { return bytes; }
  std::size_t bytes = 0;
};

// An object that takes that much of its namespace's allowance.
ObjectPtr taking(std::size_t bytes, const std::string& name, const std::string& ns = "a") {
  const auto object = std::make_shared<Weighty>();
  object->resource = "widgets";
  object->ns = ns;
  object->name = name;
  object->bytes = Allowance::usual_bytes + bytes;
  return object;
}

// Namespace a has used its whole allowance for objects.
struct Full {
  Full() { REQUIRE(keeps_whole(filler)); }
  bool keeps_whole(const ObjectPtr& object) { return allowance.exchange(nullptr, object) == object; }

  Allowance allowance;
  const ObjectPtr filler = taking(4 * mebibyte, "filler");
};

TEST_CASE_METHOD(Full, "past its allowance a namespace's large objects are shed, and nothing else is") {
  CHECK(keeps_whole(taking(0, "usual")));
  CHECK(keeps_whole(taking(mebibyte, "large", "b")));
  CHECK(keeps_whole(taking(9 * mebibyte, "cluster-scoped", "")));
  CHECK(keeps_whole(sample::quota("'pods':'1'")));
  CHECK(allowance.shed_count() == 0);

  const ObjectPtr kept = allowance.exchange(nullptr, taking(1, "one-byte-more"));
  CHECK(kept->weight() == 0);
  CHECK(allowance.any_shed("a", Part::objects) == kept.get());
  CHECK(allowance.any_shed("a", Part::quotas) == nullptr);
  CHECK(allowance.any_shed("b", Part::objects) == nullptr);
  CHECK(allowance.used("a", Part::objects) == 4 * mebibyte);

  allowance.exchange(kept, nullptr);
  CHECK(allowance.shed_count() == 0);
}

TEST_CASE_METHOD(Full, "an update may use the room of the object that it replaces") {
  const ObjectPtr updated = taking(3 * mebibyte, "filler");
  CHECK(allowance.exchange(filler, updated) == updated);
  CHECK(allowance.used("a", Part::objects) == 3 * mebibyte);
  allowance.exchange(updated, nullptr);
  CHECK(allowance.used("a", Part::objects) == 0);
}

TEST_CASE_METHOD(Full, "a shed object is offered for reading again once all of it fits") {
  allowance.exchange(nullptr, taking(5 * mebibyte, "never-fits"));
  const ObjectPtr shed = allowance.exchange(nullptr, taking(mebibyte, "waiting"));
  ObjectPtr cursor;
  CHECK(allowance.next_to_restore(cursor) == nullptr);

  allowance.exchange(filler, nullptr);
  CHECK(allowance.next_to_restore(cursor) == shed);
  CHECK(allowance.next_to_restore(cursor) == nullptr);
  CHECK(cursor == nullptr);
}

}  // namespace allot::allowance_test
