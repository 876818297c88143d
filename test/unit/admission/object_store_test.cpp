#include <catch2/catch.hpp>
#include <map>

#include "admission/state.h"
#include "dice.h"

namespace allot::object_store_test {

using Model = std::map<std::string, ObjectPtr>;

ObjectPtr named(const std::string& name) {
  const auto object = std::make_shared<Object>();
  object->name = name;
  return object;
}

bool holds_just(const ObjectStore& objects, const Model& model) {
  return objects.size() == model.size() &&
         std::equal(objects.begin(), objects.end(), model.begin(), model.end(),
                    [](const ObjectPtr& object, const auto& entry) { return object == entry.second; });
}

TEST_CASE("an empty store has nothing at any name") {
  ObjectStore objects;
  CHECK(objects.begin() == objects.end());
  CHECK(objects.lower_bound("a") == objects.end());
  CHECK(objects.find("a") == nullptr);
  CHECK(objects.rank("a") == 0);
  CHECK(objects.erase("a") == nullptr);
}

TEST_CASE("a store acts as an ordered map, and its snapshots never change") {
  sample::Dice dice(GENERATE(1U, 2U, 3U));
  ObjectStore objects;
  Model model;
  std::vector<std::pair<ObjectStore, Model>> snapshots;
  // It grows to several runs, and then shrinks to nearly nothing.
  for (const int put_percent : {90, 50, 2})
    for (int step = 0; step < 2000; ++step) {
      const std::string name = std::to_string(dice.between(0, 600));
      const ObjectPtr old = model.contains(name) ? model.at(name) : nullptr;
      if (dice.percent(put_percent)) {
        REQUIRE(objects.put(model[name] = named(name)) == old);
      } else {
        model.erase(name);
        REQUIRE(objects.erase(name) == old);
      }
      if (!dice.percent(2)) continue;
      snapshots.emplace_back(objects.snapshot(), model);
      const auto after = model.upper_bound(name);
      REQUIRE((objects.find(name) != nullptr) == model.contains(name));
      REQUIRE(objects.rank(name) == static_cast<std::size_t>(std::distance(model.begin(), model.lower_bound(name))));
      REQUIRE((after == model.end() ? objects.upper_bound(name) == objects.end()
                                    : *objects.upper_bound(name) == after->second));
    }
  CHECK(holds_just(objects, model));
  REQUIRE(snapshots.size() > 50);
  for (const auto& [snapshot, expected] : snapshots) REQUIRE(holds_just(snapshot, expected));
}

}  // namespace allot::object_store_test
