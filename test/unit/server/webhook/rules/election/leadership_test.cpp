#include "server/webhook/rules/election/leadership.h"

#include <catch2/catch.hpp>

#include "reviews.h"
#include "server/webhook/rules/simulation/store.h"

namespace allot::leadership_test {

using namespace std::chrono_literals;
using Action = Leadership::Step::Action;
using Confirmation = Leadership::Confirmation;
using Takeover = Leadership::Takeover;

// With the default flags: a term of 10 s, and a commit window of 40 s.
struct Candidate {
  explicit Candidate(std::string identity) : leadership({.identity = std::move(identity)}, ledger, trust, notes) {
    trust.add("pods");
  }
  bool took_over(Takeover way) const { return leadership.takeovers() == std::map<Takeover, std::uint64_t>{{way, 1}}; }

  State state;
  Ledger ledger{state};
  Notes notes;
  Trust trust{24h, notes};
  Leadership leadership;
  Leadership::Fitness fitness{.fit = true};
};

// Replica a leads and b follows. Only a replica that a test lets run does anything, so the other is as if frozen.
struct Election {
  Election() {
    run(a, 10ms);
    run(b, 10ms);
    REQUIRE(leads(a));
  }

  bool leads(const Candidate& one) const { return one.leadership.role(now) == Role::leader; }

  Leadership::Step next(Candidate& one) {
    if (WatchHealth& pods = *one.trust.find("pods"); pods.next(now, 0).action == WatchHealth::Step::Action::list)
      pods.on_listed(store.version(), now);
    one.trust.reassess(now, one.state);
    return one.leadership.next(now, one.fitness);
  }
  void carry_out(Candidate& one, const Leadership::Step& step) {
    if (step.action == Action::read)
      one.leadership.on_read(store.lease ? with_handover_read(*store.lease, now) : store.lease, now);
    if (step.action == Action::write)
      one.leadership.on_written(store.write_lease(with_handover_written(step.lease, now)), now);
    if (step.action == Action::mark) one.leadership.on_marked(store.mark(store.lease->holder), now);
    now += step.action == Action::pause ? std::min<Duration>(step.pause, 100ms) : 1ms;
  }
  void run(Candidate& one, Duration length) {
    for (const Instant end = now + length; now < end;) carry_out(one, next(one));
  }
  // In whole seconds. Reading the Lease adds up to half of one.
  Duration time_until_it_leads(Candidate& one) {
    const Instant began = now;
    while (!leads(one)) {
      if (now - began > 2min) FAIL("the replica never leads");
      carry_out(one, next(one));
    }
    return std::chrono::floor<std::chrono::seconds>(now - began + 250ms);
  }
  // Runs it up to its next write, which is not carried out.
  Lease next_write(Candidate& one) {
    for (const Instant end = now + 1min; now < end;) {
      const Leadership::Step step = next(one);
      if (step.action == Action::write) return step.lease;
      carry_out(one, step);
    }
    throw std::runtime_error("it writes no Lease");
  }

  std::optional<Leadership::Ticket> reserve(const std::string& name) { return reserve_for(name, "").ticket; }
  Leadership::Replication reserve_for(const std::string& name, const std::string& session) {
    a.leadership.begin_review(session);
    a.ledger.reserve({sample::pod({name}), 0, now});
    return a.leadership.end_review();
  }
  Update answer(const Poll& poll) {
    a.leadership.on_poll(poll, now);
    return a.leadership.update_for(poll, true, now).value();
  }
  Poll next_poll() { return b.leadership.next_poll(true).value().second; }
  void poll() {
    Update update = answer(next_poll());
    while (b.leadership.on_update(update, now)) {
    }
  }
  void open_session() {
    poll();
    poll();
  }
  void name_standby() {
    open_session();
    run(a, 2ms);
    REQUIRE(a.leadership.has_standby());
  }

  Instant now{1h};
  simulation::Schedule unused{0};
  simulation::Store store{unused};
  Candidate a{"a_1"};
  Candidate b{"b_1"};
};

TEST_CASE_METHOD(Election, "a leader stops reserving before anyone may take its Lease") {
  CHECK(a.took_over(Takeover::first_start));
  CHECK(b.leadership.leader_address(now) == "a");
  run(b, 8s);
  CHECK(!leads(a));
  CHECK(store.lease->holder == "a_1");
  SECTION("if no one has, it goes on with no pause") { CHECK(time_until_it_leads(a) == 0s); }
  SECTION("its successor waits out the commit window") {
    CHECK(time_until_it_leads(b) == 42s);
    CHECK(b.took_over(Takeover::slow));
  }
}

TEST_CASE_METHOD(Election, "a renewal counts from when it was sent") {
  const Lease renewal = next_write(a);
  const auto stored = store.write_lease(renewal);
  a.leadership.on_written(stored, now += 8s);
  CHECK(!leads(a));
}

TEST_CASE_METHOD(Election, "a read shows that a write with no answer was stored, if it is that very write") {
  const Lease first = next_write(a);
  const Instant sent = now;
  a.leadership.on_failure(now += 3s);
  const Lease second = next_write(a);
  a.leadership.on_failure(now += 3s);
  Instant ends = sent + 8s;
  SECTION("the first") { store.write_lease(first); }
  SECTION("the second") {
    store.write_lease(second);
    ends += 3s;
  }
  SECTION("someone's edit") {
    store.write_lease(*store.lease);
    ends -= 2s;
  }
  carry_out(a, next(a));
  CHECK(a.leadership.role(ends - 10ms) == Role::leader);
  CHECK(a.leadership.role(ends + 10ms) == Role::paused);
}

TEST_CASE_METHOD(Election, "a leader that is listing keeps its Lease, unless a standby can take over") {
  const bool has_standby = GENERATE(false, true);
  if (has_standby) name_standby();
  a.fitness = {.fit = false, .is_listing = true};
  run(a, 30s);
  CHECK((store.lease->holder == "a_1") == !has_standby);
}

TEST_CASE_METHOD(Election, "a follower takes over though some of its calls fail") {
  const Duration failing_for = GENERATE(0s, 2s);
  for (int round = 0; round < 10 && b.leadership.term_number() == 0; ++round) {
    while (next(b).action == Action::pause) now += 100ms;
    b.leadership.on_failure(now += failing_for);
    run(b, 3s);
  }
  CHECK(store.lease->holder == "b_1");
}

TEST_CASE_METHOD(Election, "after an outage of the API server the holder has a whole term to renew") {
  for (int round = 0; round < 30; ++round) {
    next(b);
    b.leadership.on_failure(now += 2s);
  }
  run(b, 9s);
  CHECK(store.lease->holder == "a_1");
}

TEST_CASE_METHOD(Election, "a handover survives the loss of the answer to the write that takes it") {
  reserve("open");
  a.leadership.stand_down();
  CHECK(!leads(a));
  run(a, 10ms);
  CHECK(a.leadership.has_stood_down());

  REQUIRE(store.write_lease(next_write(b)));
  b.leadership.on_failure(now += 2s);
  CHECK(time_until_it_leads(b) == 0s);
  CHECK(b.took_over(Takeover::handover));
  CHECK(b.ledger.reservations().size() == 1);
}

TEST_CASE_METHOD(Election, "a successor first sees all that the last leader saw") {
  a.trust.find("pods")->on_object(1000);
  a.leadership.stand_down();
  run(a, 10ms);
  run(b, 700ms);
  REQUIRE(store.lease->holder == "b_1");
  CHECK(!leads(b));
  b.trust.find("pods")->on_event(1000, now);
  b.trust.reassess(now, b.state);
  CHECK(leads(b));
}

TEST_CASE_METHOD(Election, "a release that may yet be stored ends the right to reserve") {
  a.fitness.fit = false;
  const Lease release = next_write(a);
  a.leadership.on_failure(now);
  a.fitness.fit = true;
  carry_out(a, next(a));
  const Leadership::Step renewal = next(a);
  CHECK(!leads(a));
  carry_out(a, renewal);
  CHECK(leads(a));
  CHECK(!store.write_lease(release));
}

TEST_CASE_METHOD(Election, "a handover that cannot be read is no handover") {
  store.lease->holder.clear();
  store.lease->handover_text = R"({"version":3})";
  CHECK(time_until_it_leads(b) == 40s);
}

TEST_CASE_METHOD(Election, "a missing Lease proves a first start only if nothing shows an earlier one") {
  store.lease.reset();
  Candidate fresh("c_1");
  SECTION("the marker does") { CHECK(time_until_it_leads(fresh) == 50s); }
  SECTION("a status does") {
    fresh.fitness.has_run_before = true;
    CHECK(time_until_it_leads(fresh) == 51s);
  }
  SECTION("having seen it does") { CHECK(time_until_it_leads(b) == 51s); }
  SECTION("and the wait passes to a successor") {
    run(fresh, 1s);
    fresh.leadership.stand_down();
    run(fresh, 1ms);
    CHECK(time_until_it_leads(b) >= 48s);
  }
}

TEST_CASE_METHOD(Election, "a renewal does not bring back a Lease that was deleted") {
  reserve("open");
  const Lease renewal = next_write(a);
  store.lease.reset();
  a.leadership.on_written(store.write_lease(renewal), now);
  CHECK(!store.lease);
  run(a, 1ms);
  CHECK(time_until_it_leads(a) == 51s);
}

TEST_CASE_METHOD(Election, "with a standby, a write is allowed only once the standby has its reservation") {
  CHECK(!reserve("before"));
  name_standby();
  const Leadership::Ticket ticket = reserve("after").value();
  poll();
  CHECK(a.leadership.confirmation(ticket) == Confirmation::pending);
  poll();
  CHECK(a.leadership.confirmation(ticket) == Confirmation::confirmed);

  b.leadership.on_poll_failed(now);
  CHECK(!b.leadership.next_poll(true));
  CHECK(time_until_it_leads(b) == 0s);
  CHECK(b.took_over(Takeover::standby));
  CHECK(b.ledger.reservations().size() == 2);
  CHECK(!b.leadership.next_poll(true));
}

TEST_CASE_METHOD(Election, "the Lease names a standby only once it has every write that did not wait for it") {
  for (int count = 0; count < 700; ++count) reserve(std::to_string(count));
  poll();
  CHECK(b.ledger.reservations().size() == 500);
  CHECK(!reserve("during-the-first-piece"));
  poll();
  CHECK(!reserve("during-the-last-piece"));
  poll();
  CHECK(reserve("afterwards"));
  run(a, 2ms);
  CHECK(store.lease->standby.empty());
  poll();
  run(a, 2ms);
  CHECK(a.leadership.has_standby());
  CHECK(b.ledger.reservations().size() == 703);
}

TEST_CASE_METHOD(Election, "a piece that is lost, or a session that ends between two slices, makes no standby") {
  for (int count = 0; count < 700; ++count) reserve(std::to_string(count));
  SECTION("a piece") {
    poll();
    answer(next_poll());
    poll();
  }
  SECTION("a slice") {
    Update first = answer(next_poll());
    REQUIRE(b.leadership.on_update(first, now));
    b.leadership.on_read(std::nullopt, now);
    b.leadership.on_read(store.lease, now);
    CHECK(!b.leadership.on_update(first, now));
  }
  poll();
  run(a, 2ms);
  CHECK(store.lease->standby.empty());
  CHECK(!reserve("does-not-wait"));
}

TEST_CASE_METHOD(Election, "an answer carries its reservation only to the standby, and only while that acknowledges") {
  name_standby();
  const std::string session = b.leadership.session();
  CHECK(reserve_for("from-another-follower", "1").ticket);

  const Leadership::Replication replication = reserve_for("forwarded", session);
  CHECK(!replication.ticket);
  const CarriedAnswer carried = read_carried_answer(write_carried_answer({{replication.carried}, "{\n}"}, now), now);
  CHECK(carried.answer == "{\n}");
  CHECK(!b.leadership.on_carried("an-earlier-session", carried.news));
  CHECK(b.leadership.on_carried(session, carried.news));
  CHECK(b.ledger.reservations().size() == 1);
  b.leadership.on_poll_failed(now);
  CHECK(!b.leadership.on_carried(session, carried.news));
}

TEST_CASE_METHOD(Election, "a standby takes over after a second of silence, in which its own stalls do not count") {
  name_standby();
  poll();
  const bool stalls = GENERATE(false, true);
  if (stalls) now += 5s;
  const Instant began = now;
  for (Duration pause{}; b.leadership.is_standby() && now - began < 2s;)
    pause = b.leadership.check_silence(now += pause);
  CHECK(now - began == (stalls ? 890ms : 1s));
}

TEST_CASE_METHOD(Election, "a poll that is sent again acknowledges nothing of the answer that was lost") {
  name_standby();
  const Leadership::Ticket lost = reserve("lost").value();
  answer(next_poll());
  if (GENERATE(false, true)) reserve("later");
  for (int round = 0; round < 3; ++round) poll();
  CHECK(a.leadership.confirmation(lost) == Confirmation::pending);
}

TEST_CASE_METHOD(Election, "a standby first sees all that its leader had seen") {
  a.trust.find("pods")->on_object(1000);
  name_standby();
  b.leadership.on_poll_failed(now);
  run(b, 10ms);
  REQUIRE(store.lease->holder == "b_1");
  CHECK(!leads(b));
}

TEST_CASE_METHOD(Election, "a standby that the Lease does not name does not take over") {
  reserve("open");
  open_session();
  b.leadership.on_poll_failed(now);
  run(b, 5s);
  CHECK(store.lease->holder == "a_1");
  CHECK(b.ledger.reservations().size() == 0);
}

TEST_CASE_METHOD(Election, "of giving the standby up and its taking over, at most one wins") {
  const Instant last_poll = now;
  name_standby();
  const Leadership::Ticket ticket = reserve("open").value();
  const Lease alone = next_write(a);
  CHECK(now - last_poll == StandbyLink::patience);
  CHECK(a.leadership.confirmation(ticket) == Confirmation::pending);
  b.leadership.on_poll_failed(now);
  const Lease takeover = next_write(b);
  SECTION("the leader") {
    a.leadership.on_written(store.write_lease(alone), now);
    CHECK(a.leadership.confirmation(ticket) == Confirmation::confirmed);
    CHECK(!store.write_lease(takeover));
  }
  SECTION("the standby") {
    REQUIRE(store.write_lease(takeover));
    a.leadership.on_written(store.write_lease(alone), now);
    run(a, 1ms);
    CHECK(a.leadership.confirmation(ticket) == Confirmation::lapsed);
  }
}

TEST_CASE_METHOD(Election, "a leader writes before it goes on alone, even if naming its standby seemed to fail") {
  open_session();
  const Lease naming = next_write(a);
  const Leadership::Ticket ticket = reserve("open").value();
  a.leadership.on_failure(now += StandbyLink::patience);
  const Lease alone = next_write(a);
  CHECK(a.leadership.confirmation(ticket) == Confirmation::pending);
  a.leadership.on_written(store.write_lease(alone), now);
  CHECK(a.leadership.confirmation(ticket) == Confirmation::confirmed);
  CHECK(!store.write_lease(naming));
}

TEST_CASE_METHOD(Election, "a standby that keeps failing is shunned for longer each time") {
  for (const Duration shunned : {1s, 2s, 4s}) {
    name_standby();
    reserve("never-acknowledged");
    now += StandbyLink::patience;
    run(a, 1ms);
    poll();
    run(a, shunned - 200ms);
    poll();
    CHECK(!b.leadership.is_standby());
    run(a, 200ms);
  }
}

TEST_CASE_METHOD(Election, "a follower tells a leader that it cannot reach from one that is dead") {
  b.leadership.on_poll_failed(now);
  run(b, 3s);
  CHECK(!b.leadership.is_partitioned_from_leader(now));
  run(a, 10ms);
  run(b, 600ms);
  CHECK(b.leadership.is_partitioned_from_leader(now));
  poll();
  CHECK(!b.leadership.is_partitioned_from_leader(now));
}

}  // namespace allot::leadership_test
