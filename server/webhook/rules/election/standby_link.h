#pragma once

#include <map>

#include "server/webhook/rules/election/standby_messages.h"

namespace allot {

// The leader's side of a session with its standby. While there is one, a write is allowed only once the standby has
// acknowledged its reservation.
class StandbyLink {
 public:
  static constexpr std::chrono::milliseconds ack_patience{350};
  static constexpr std::chrono::milliseconds heartbeat{250};
  static constexpr std::chrono::milliseconds silence{1000};

  // `first` has every open reservation, of which the last has the id `through`.
  StandbyLink(std::string session, std::string standby, Handover first, std::uint64_t through, Instant now);

  const std::string& session() const { return session_; }
  const std::string& standby() const { return standby_; }
  Instant opened() const { return opened_; }

  void add(const Reservation& reservation);
  void on_poll(const Poll& poll, Instant now);
  bool has_news() const { return outbox_since_.has_value() || (asked_ && !told_); }
  Update take_update(Instant now);

  bool has_acknowledged(std::uint64_t id) const { return is_established() && acknowledged_ >= id; }
  bool is_established() const { return established_; }
  bool is_leaving() const { return leaving_; }
  // When it must be given up, unless the standby is heard from.
  Instant overdue_at() const;

  void ask_to_take_over(Instant now) { asked_ = asked_.value_or(now); }
  const std::optional<Instant>& asked() const { return asked_; }

  // It stays open, and answers go on waiting, until a Lease that names no standby is known to be stored.
  void give_up(Instant now) { given_up_ = given_up_.value_or(now); }
  const std::optional<Instant>& given_up() const { return given_up_; }

 private:
  std::string session_;
  std::string standby_;
  Instant opened_;
  Instant heard_;
  Handover outbox_;
  std::uint64_t last_ = 0;  // The id of the last reservation that was added, sent and acknowledged.
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::optional<Instant> outbox_since_;  // When the oldest that is not sent, and the oldest that is, was added.
  std::optional<Instant> in_flight_since_;
  bool established_ = false;
  bool leaving_ = false;
  bool told_ = false;
  std::optional<Instant> asked_;
  std::optional<Instant> given_up_;
};

// A standby that failed is not picked again at once, and each further failure doubles that time.
class StandbyPenalties {
 public:
  void add(const StandbyLink& failed, Instant now);
  bool excludes(const std::string& standby, Instant now) const;

 private:
  struct Penalty {
    Duration length{};
    Instant until;
  };
  std::map<std::string, Penalty> penalties_;
};

}  // namespace allot
