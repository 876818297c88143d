// The part of an account that depends on time: what its members run, and what their pods have committed.

#include <algorithm>

#include "admission/kinds/cluster/namespace.h"
#include "quota/ledger/account.h"
#include "quota/ledger/hours.h"

namespace allot {

void Account::open_book(UsageBook& its_book, const WallTime& its_clock) {
  book_ = &its_book;
  clock_ = &its_clock;
  for (auto& [ns, member] : members_) {
    member.since = its_clock;
    tell_book(member, true);
  }
}

void Account::close_book() {
  for (const auto& [ns, member] : members_) tell_book(member, false);
  book_ = nullptr;
}

void Account::tell_book(const Member& member, bool is_member) const {
  if (book_ == nullptr || member.timed.running.empty()) return;
  const std::vector<std::string> levels = share_names_from(*member.level);
  for (std::size_t meter = 0; meter < member.timed.running.size(); ++meter)
    book_->set_rate({member.name, levels}, metering().meters()[meter].key.meaning,
                    is_member ? member.timed.running[meter] : Quantity(), *clock_);
}

void Account::attach_timed(Member& member, int sign) {
  for (Level* level = member.level; level != nullptr; level = level->parent)
    for (Level::Budget& budget : level->budgets)
      if (const Commitments* own = find_in(member.timed.commitments, budget.meter)) budget.commitments.add(*own, sign);
  // A member is itself one of the namespaces.
  if (metering().looks_at(Namespace::resource_name)) {
    member.timed.running.resize(metering().meters().size());
    for (const std::uint32_t meter : metering().find(QuotaKey("count/namespaces")))
      member.timed.running[meter] = member.usage[meter].used.stored;
  }
  if (book_ != nullptr) member.since = *clock_;
  tell_book(member, sign > 0);
}

void Account::add_timed(Member& member, const Charge* stored, Reservations::OfName held, int sign) {
  if (!quota().is_shared()) return;
  const bool is_covered = stored != nullptr && metering().covers(*stored);
  if (is_covered && is_running(*stored)) {
    const Amounts amounts = measure(*stored);
    member.timed.running.resize(amounts.size());
    for (std::size_t meter = 0; meter < amounts.size(); ++meter) member.timed.running[meter] += amounts[meter] * sign;
    tell_book(member, true);
  }

  for (const std::uint32_t meter : budget_meters()) {
    Commitments added;
    added.add_in_flight(seconds_in_flight(*this, stored, held, meter), 1);
    if (const auto lifetime = is_covered ? lifetime_of(*stored) : std::nullopt) {
      const Quantity rate = use_under(*this, stored, meter);
      if (is_running(*stored))
        added.add_running(rate, stored->pod()->started + *lifetime, 1);
      else
        added.add_waiting(rate * lifetime->count(), 1);
    }
    member.timed.commitments[meter].add(added, sign);
    for (Level* level = member.level; level != nullptr; level = level->parent)
      for (Level::Budget& budget : level->budgets)
        if (budget.meter == meter) budget.commitments.add(added, sign);
  }
}

}  // namespace allot
