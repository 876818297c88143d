#pragma once

#include <functional>
#include <set>
#include <span>

#include "quota/usage/lease.h"

namespace allot {

// What one replica knows of one ClusterQuota's usage over time: the recent months up to one moment, and a journal of
// every change since. Each replica keeps its own. A leader folds the journal into the months and stores them. A standby
// adopts the stored months and drops as much of its journal as they cover, so a takeover counts each second once.
class UsageBook {
 public:
  // A member, and the levels that it counts towards, from its own to the root. See RowKey::share.
  struct MemberPath {
    std::string_view ns;
    std::span<const std::string> levels;
  };

  // The book has seen every change from `now` on.
  UsageBook(std::string quota, WallTime now) : quota_(std::move(quota)), opened_(now), folded_until_(now) {}

  // From `now` on the member uses `rate` of a key.
  void set_rate(const MemberPath& member, std::string_view resource, const Quantity& rate, WallTime now);
  // The member used `amount` more, or less, during an interval that is over. `seen` is when that became known.
  void correct(const MemberPath& member, std::string_view resource, Milli amount, const Interval& interval,
               WallTime seen);
  // The same for what is learnt of the time before the book was opened.
  void fill_in(const MemberPath& member, std::string_view resource, Milli amount, const Interval& interval);

  // What a level uses now, and what its budget is charged from `since`, which is a midnight, to `now`.
  Milli rate(const RowKey::View& key) const;
  Milli charged(const RowKey::View& key, WallTime since, WallTime now) const;
  // The newest month with only the rows of one member, summed over the shares that it was in.
  std::optional<UsageMonth> month_of_member(std::string_view ns) const;

  // Takes the newest stored months, in order. Returns the time that neither they nor the book cover, for which the
  // caller fills in what still exists. `created` is when the ClusterQuota was made.
  Interval adopt(std::vector<UsageMonth> stored, WallTime created);
  // Begins at an earlier time, for a reader that has no records. Returns the time to fill in.
  Interval begin_at(WallTime time);
  bool has_read() const { return has_read_; }
  // Whether stored records end before this replica began, so that they need a successor soon.
  bool has_open_gap() const { return !open_gap_.empty(); }
  // Charges each budget the most that may have been spent unseen in that gap. Call it once no other replica can write.
  void close_gap(WallTime now, const std::function<Milli(const RowKey&)>& committed_now);

  // Moves the journal up to `until` into the months.
  void fold(WallTime until);
  WallTime folded_until() const { return folded_until_; }
  bool is_stored_past(WallTime time) const { return has_read_ && changed_months_.empty() && folded_until_ > time; }
  // These go into the newest month. Limits also go into an older one that is still to be stored.
  void set_terms(const ByRow<Milli>& limits, ByRow<Promise> promises);
  // The months that differ from what is stored, in the order in which to store them.
  std::vector<UsageMonth> unstored() const;
  // `written` has its new resource version and parts.
  void on_stored(const UsageMonth& written);

  ByRow<HoursLease> leases;
  // For a command that may not read the records, or all pods: the resource-seconds that a status reports beyond those
  // that are counted here.
  struct Unseen {
    Milli spent = 0;
    Milli committed = 0;
  };
  ByRow<Unseen> unseen;

 private:
  using Rate = __int128;  // Thousandths. Unlike Milli, it returns to zero whatever was added and taken back.

  struct Step {
    WallTime time;
    WallTime seen;
    Rate change;
  };
  struct Series {
    Rate now = 0;
    Rate folded = 0;  // At `folded_until_`.
    std::vector<Step> steps;
  };
  struct Doubt {
    Promise promise;
    Milli charged = 0;  // By the months that were stored with the promise.
  };

  Series& series_for(const RowKey::View& key);
  void add_step(const MemberPath& member, std::string_view resource, const Step& step);
  // Takes the steps seen before `until` out of every series, and gives each series with its steps to `visit`.
  void take_steps(WallTime until, const std::function<void(const RowKey&, Rate, std::span<const Step>)>& visit);
  void accrue(const RowKey& key, const Interval& interval, Rate rate, bool is_whole_rate);
  UsageMonth& extend_month(WallTime start, const Interval& counted);
  void merge(UsageMonth stored, WallTime stored_until, bool is_disjoint);
  void open_gap(const Interval& gap);

  std::string quota_;
  WallTime opened_;
  WallTime folded_until_;
  ByRow<Series> journal_;
  std::map<WallTime, UsageMonth> months_;
  std::set<WallTime> changed_months_;
  bool has_read_ = false;
  Interval open_gap_;
  ByRow<Doubt> doubts_;
};

}  // namespace allot
