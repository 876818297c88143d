#include "team.h"

// The room that is kept for a group can change without a create.
namespace allot::kept_room_test {

using namespace sample;

struct Crew : Team {
  Crew() { set_quota("'hard':{'cpu':10},'sharesFrom':'leads'"); }

  static TeamPod member(int number, const std::string& cpu = "1", int size = 4) {
    return {.name = fmt::format("crew-{}", number),
            .requests = "'cpu':'" + cpu + "'",
            .labels = "'allot.dev/group':'crew'",
            .group_size = size};
  }
  Verdict update(const TeamPod& old, const TeamPod& pod, std::string_view subresource = "") {
    store(old);
    Review review = write("pods", pod.text(), old.text(), subresource);
    review.dry_run = true;
    return ask(std::move(review));
  }
  void give_floor_to_b() {
    state.put(team_namespace("b", "'team':'x','part':'b'"));
    put_share(share_text("leads", "b", "team", "'part':'b'", "'floor':{'cpu':4}"));
  }
};

TEST_CASE_METHOD(Crew, "a stored pod may leave its group or lower its size, and no more") {
  const std::string about_size =
      "failed quota: team: metadata.annotations[allot.dev/group-size]: may only be lowered or removed once the pod "
      "exists";
  CHECK(update(member(0, "1", 0), member(0)).denial() == about_size);
  CHECK(update(member(0), member(0, "1", 5)).denial() == about_size);
  CHECK(update(member(0), member(0, "1", 5000)).denial() == about_size);
  CHECK(update(member(0), member(0, "1", 3)).allowed());
  CHECK(update(member(0), member(0, "1", 0)).allowed());

  TeamPod relabelled = member(0);
  relabelled.labels += ",'note':'any'";
  CHECK(update(member(0), relabelled).allowed());
  relabelled.labels = "'allot.dev/group':'other'";
  CHECK(update(member(0), relabelled).denial() ==
        "failed quota: team: metadata.labels[allot.dev/group]: may not change while the pod has allot.dev/group-size");

  state.put(team_namespace("a", ""));
  state.put(quota("'cpu':'10'"));
  CHECK(update(member(0), relabelled).allowed());
}

TEST_CASE_METHOD(Crew, "a resize is judged with the pods that the group lacks, while room is kept for those") {
  TeamPod small = member(0);
  small.more_metadata = "'creationTimestamp':'2027-01-01T00:00:00Z',";
  CHECK(update(small, member(0, "2500m"), "resize").allowed());
  CHECK(update(small, member(0, "2501m"), "resize").code == 403);
  judge.advance_to(*parse_timestamp("2027-01-01T00:05:00Z"));
  CHECK(update(small, member(0, "10"), "resize").allowed());
}

TEST_CASE_METHOD(Crew, "room that deletes have added to a group gives it no right to another's floor") {
  give_floor_to_b();
  for (int number = 1; number < 4; ++number) store(member(number, "1m"));
  REQUIRE(probe(member(0, "5")) == 200);
  store(member(0, "5"));
  for (int number = 1; number < 4; ++number) state.erase("pods", "a", member(number).name);
  CHECK(probe(member(1, "5")) == 403);
  CHECK(probe({.name = "p", .requests = "'cpu':'4'", .ns = "b"}) == 200);
  CHECK(probe({.name = "p", .requests = "'cpu':'4001m'", .ns = "b"}) == 403);
}

TEST_CASE_METHOD(Crew, "a group that was judged beside a floor becomes whole") {
  give_floor_to_b();
  for (int number = 0; number < 4; ++number) CHECK(create(member(number, "1500m")).allowed());
}

}  // namespace allot::kept_room_test
