#include "admission/object_store.h"

#include <algorithm>
#include <utility>

namespace allot {
namespace {

constexpr std::size_t longest_run = 128;

}  // namespace

ObjectStore ObjectStore::snapshot() const {
  ObjectStore copy;
  copy.runs_ = runs_;
  copy.size_ = size_;
  copy.lent_ = lent_ = true;
  return copy;
}

ObjectStore::Iterator ObjectStore::lower_bound(std::string_view name) const {
  const auto is_before = [name](const ObjectPtr& object) { return object->name < name; };
  // As is each object of a list, since the API server sends them in order. That spares it a search.
  if (empty() || is_before(runs_->back().objects->back())) return end();
  const Run& run = *std::partition_point(runs_->begin(), runs_->end(),
                                         [&](const Run& one) { return is_before(one.objects->back()); });
  const auto found = std::partition_point(run.objects->begin(), run.objects->end(), is_before);
  return {&run, static_cast<std::size_t>(found - run.objects->begin())};
}

ObjectStore::Iterator ObjectStore::upper_bound(std::string_view name) const {
  Iterator found = lower_bound(name);
  return found != end() && (*found)->name == name ? ++found : found;
}

const ObjectPtr* ObjectStore::find(std::string_view name) const {
  const Iterator found = lower_bound(name);
  return found != end() && (*found)->name == name ? &*found : nullptr;
}

std::size_t ObjectStore::rank(std::string_view name) const {
  const Iterator found = lower_bound(name);
  std::size_t before = found.index_;
  for (const Run* run = runs_->data(); run != found.run_; ++run) before += run->objects->size();
  return before;
}

std::vector<ObjectPtr>& ObjectStore::writable(std::size_t run) {
  if (std::exchange(lent_, false)) {
    runs_ = std::make_shared<Runs>(*runs_);
    for (Run& one : *runs_) one.own = false;
  }
  if (run == runs_->size()) runs_->push_back({std::make_shared<std::vector<ObjectPtr>>()});
  Run& chosen = (*runs_)[run];
  if (!chosen.own) chosen = {std::make_shared<std::vector<ObjectPtr>>(*chosen.objects)};
  return *chosen.objects;
}

ObjectPtr ObjectStore::put(ObjectPtr object) {
  const Iterator at = lower_bound(object->name);
  auto run = static_cast<std::size_t>(at.run_ - runs_->data());
  std::size_t index = at.index_;
  if (at != end() && (*at)->name == object->name) return std::exchange(writable(run)[index], std::move(object));
  if (at == end() && !empty() && runs_->back().objects->size() < longest_run) index = (*runs_)[--run].objects->size();

  std::vector<ObjectPtr>& objects = writable(run);
  objects.insert(objects.begin() + static_cast<std::ptrdiff_t>(index), std::move(object));
  ++size_;
  if (objects.size() > longest_run) {
    const auto middle = objects.begin() + longest_run / 2;
    Run second{std::make_shared<std::vector<ObjectPtr>>(std::make_move_iterator(middle),
                                                        std::make_move_iterator(objects.end()))};
    objects.erase(middle, objects.end());
    objects.shrink_to_fit();
    runs_->insert(runs_->begin() + static_cast<std::ptrdiff_t>(run) + 1, std::move(second));
  }
  return nullptr;
}

ObjectPtr ObjectStore::erase(std::string_view name) {
  const Iterator at = lower_bound(name);
  if (at == end() || (*at)->name != name) return nullptr;
  const std::ptrdiff_t run = at.run_ - runs_->data();
  std::vector<ObjectPtr>& objects = writable(run);
  ObjectPtr old = std::move(objects[at.index_]);
  objects.erase(objects.begin() + static_cast<std::ptrdiff_t>(at.index_));
  --size_;
  if (objects.empty())
    runs_->erase(runs_->begin() + run);
  else if (objects.size() * 4 < objects.capacity())
    objects.shrink_to_fit();
  return old;
}

}  // namespace allot
