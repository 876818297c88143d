#pragma once

#include <map>

#include "quota/ledger/groups.h"
#include "quota/tree/tree.h"
#include "quota/usage/book.h"

namespace allot {

// All that accounts count.
struct Books {
  const State& state;
  const Reservations& reservations;
  const Groups& groups;
};

// One namespace under one account.
struct Member {
  // How far its objects have been counted: by resource, in the metering's order, and then by name. Its groups are last.
  struct Progress {
    std::size_t resource = 0;
    std::optional<std::string> name;
  };

  // What its hours are counted from.
  struct Timed {
    Amounts running;                                   // For each meter. Empty until anything has run.
    std::map<std::uint32_t, Commitments> commitments;  // By meter.
  };

  std::string_view name;
  Usage usage;
  Timed timed;
  WallTime since;              // From when the account's book has it at its level.
  ObjectPtr namespace_object;  // As it was when the member was placed. Null if it is absent.
  Level* level = nullptr;
  std::vector<Level*> losers;
  std::unique_ptr<Progress> counting;  // Null once all are.
};

// The value under which a cap counts a charge of that Namespace, which may be null.
std::string_view value_under(const CapByLabel& cap, const Object* namespace_object, const Charge& charge);

// A tree, and what each of its member namespaces uses.
class Account : public Tree {
 public:
  using Members = std::map<std::string, Member, std::less<>>;

  Account(std::shared_ptr<const Quota> root, const Books& books, WallTime now)
      : Tree(std::move(root), books.state, now), books_(books) {}

  enum class Stage { draft, binding, retired };
  Stage stage = Stage::draft;
  std::uint64_t serial = 0;  // No two that ever bind have the same.

  const Members& members() const { return members_; }
  Member* find_member(std::string_view ns) { return find_in(members_, ns); }

  // Of the root.
  const Tally& used(std::size_t line) const { return root().lines[line].used; }

  // With the sums of `counted`, if that is given. Otherwise it starts with nothing, and `count` adds its objects.
  Member& join(std::string_view ns, Place place, const Member* counted);
  void move(std::string_view ns, Place place);
  void leave(std::string_view ns);

  // Counts on, for about that much work, and returns how much it was.
  std::size_t count(std::string_view ns, Member& member, std::size_t work);

  // See Totals::charge.
  void charge(Member& member, const Object& subject, const std::optional<Charge>& stored, Reservations::OfName held,
              int sign);
  // The same for what a group lacks.
  void await(Member& member, const Groups::Lack& lack, int sign);

  // A node keeps the pools that it had when a pod on it was first charged, or that charge could not be taken back.
  // When they change, the account is counted anew.
  PoolSet pools_of(const Charge& charge) const { return metering().pools_of(charge, books_.state, &known_pools_); }
  Amounts measure(const Charge& charge) const { return metering().measure(charge, books_.state, &known_pools_); }
  bool is_outdated_by(std::string_view node) const;
  std::size_t nodes_remembered() const { return known_pools_.of_nodes.size(); }

  // While a ClusterQuota's account binds, it tells its book what each member runs. `its_clock` is the present time.
  void open_book(UsageBook& its_book, const WallTime& its_clock);
  void close_book();
  UsageBook* book() const { return book_; }
  WallTime clock() const { return *clock_; }
  // Makes the statuses of the levels with budgets due, since their figures move with the clock.
  void touch_budgets();

 private:
  // One of several charges of which only one can come true, and the sides of a tally that it counts on.
  struct Version {
    const Charge* charge;
    bool counts_as_stored;
    bool counts_in_all;
    std::optional<PoolSet> pools = std::nullopt;  // If they are known already.
  };

  void attach(std::string_view ns, Member& member, Place place);
  void detach(std::string_view ns, Member& member);
  void charge_all_pods(std::string_view ns, Member& member, int sign);
  void remember_nodes(const Charge& charge);
  std::optional<PoolSet> proved_pools(const Reservation& reservation);
  void add_name(Member& member, const std::optional<Charge>& stored, Reservations::OfName held, int sign);
  void add(Member& member, std::span<const Version> versions, Tally Load::*part, int sign);
  const Usage* largest_of(std::span<const Version> versions, Tally Load::*part, const auto& is_wanted);
  void attach_timed(Member& member, int sign);
  void add_timed(Member& member, const Charge* stored, Reservations::OfName held, int sign);
  void tell_book(const Member& member, bool is_member) const;

  const Books books_;
  UsageBook* book_ = nullptr;
  const WallTime* clock_ = nullptr;
  Members members_;
  KnownPools known_pools_;
  std::uint64_t number_ = 0;  // Unique among accounts. Drawn with its first proof.
};

// A share, a namespace or a workload that takes some of a level.
struct Holder {
  std::string name;
  bool is_share = false;
  Amounts used;  // For each line of the level.
};

// The shares of a level, and its members outside any share, that hold the most of one line by stored usage. A share
// holds at least its floor. Their other lines are left at zero.
std::vector<Holder> largest_holders(const Level& level, std::size_t line, std::size_t most);

// Where a namespace sits in an account.
struct Membership {
  const Account* account;
  const Level* level;
  const Member* member;  // Null for a namespace of which nothing is known yet.

  const Quota& root() const { return account->quota(); }
  const Metering& metering() const { return account->metering(); }
  Load own(std::size_t meter) const { return member != nullptr ? member->usage[meter] : Load(); }
  const Object* namespace_object() const { return member != nullptr ? member->namespace_object.get() : nullptr; }
};

}  // namespace allot
