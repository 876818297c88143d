#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "admission/base/string_map.h"
#include "admission/kinds/object.h"

namespace allot {

// What each namespace may make the cache hold, beyond a fixed size for each object. An object that does not fit is kept
// without its lists. Policy has an allowance apart, so that workloads cannot push a quota out.
class Allowance {
 public:
  enum class Part : std::uint8_t { objects, quotas, limit_ranges, shares };
  static constexpr std::array<std::size_t, 4> part_bytes{4 << 20, 12 << 20, 4 << 20, 16 << 20};
  // Of any other object than policy, only the weight above this counts.
  static constexpr std::size_t usual_bytes = 4 << 10;

  // Returns what to keep of `now`, in place of `old`. Either may be null.
  ObjectPtr exchange(const ObjectPtr& old, ObjectPtr now);

  // Whether `written` would be kept whole in place of `stored`, which may be null.
  bool has_room_for(const Object& written, const Object* stored) const;

  std::size_t used(std::string_view ns, Part part) const;
  // One object of that part which was shed, or null.
  const Object* any_shed(std::string_view ns, Part part) const;
  std::size_t shed_count() const { return shed_.size(); }

  // The first shed object after `after`, which may be null, that there is room for by now. Looks at a bounded number,
  // and leaves `after` at the last, or null at the end.
  ObjectPtr next_to_restore(ObjectPtr& after) const;

 private:
  using Key = std::tuple<std::string_view, Part, std::string_view, std::string_view>;
  static Key key_of(const Object& object);

  StringMap<std::array<std::size_t, 4>> used_;
  std::map<Key, ObjectPtr> shed_;
};

}  // namespace allot
