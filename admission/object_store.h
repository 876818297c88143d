#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <string_view>
#include <vector>

#include "admission/kinds/object.h"

namespace allot {

// The objects of one resource in one namespace, in the order of names.
//
// `snapshot` takes constant time, and its result never changes, so it can be read on another thread with no lock. The
// objects stand in short runs, and the first write after a snapshot copies the list of runs and the one that it alters.
class ObjectStore {
  struct Run {
    std::shared_ptr<std::vector<ObjectPtr>> objects;  // Never empty.
    bool own = true;
  };
  using Runs = std::vector<Run>;

 public:
  // Valid until the store changes.
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = ObjectPtr;
    using difference_type = std::ptrdiff_t;
    using pointer = const ObjectPtr*;
    using reference = const ObjectPtr&;

    Iterator() = default;
    Iterator(const Run* run, std::size_t index) : run_(run), index_(index) {}

    reference operator*() const { return (*run_->objects)[index_]; }
    pointer operator->() const { return &**this; }
    Iterator& operator++() {
      if (++index_ == run_->objects->size()) *this = {run_ + 1, 0};
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    friend ObjectStore;
    const Run* run_ = nullptr;
    std::size_t index_ = 0;
  };

  ObjectStore() = default;
  ObjectStore(ObjectStore&&) = default;
  ObjectStore& operator=(ObjectStore&&) = default;

  ObjectStore snapshot() const;

  Iterator begin() const { return {runs_->data(), 0}; }
  Iterator end() const { return {runs_->data() + runs_->size(), 0}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  Iterator lower_bound(std::string_view name) const;
  Iterator upper_bound(std::string_view name) const;
  // Null if there is none.
  const ObjectPtr* find(std::string_view name) const;
  // How many objects come before this name.
  std::size_t rank(std::string_view name) const;

  // Each returns the object that had the name, if any.
  ObjectPtr put(ObjectPtr object);
  ObjectPtr erase(std::string_view name);

 private:
  std::vector<ObjectPtr>& writable(std::size_t run);

  std::shared_ptr<Runs> runs_ = std::make_shared<Runs>();
  std::size_t size_ = 0;
  mutable bool lent_ = false;
};

}  // namespace allot
