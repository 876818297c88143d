#pragma once

#include "admission/json/field.h"
#include "quota/usage/month.h"

// A UsageMonth as it is stored. docs/contributing/usage-records.md describes the format.
namespace allot {

inline constexpr std::string_view usage_record_resource = "usagerecords.allot.dev";
inline constexpr std::string_view usage_records_path = "/apis/allot.dev/v1alpha1/usagerecords";
inline constexpr std::string_view month_label = "allot.dev/month";
inline constexpr std::string_view part_of_annotation = "allot.dev/part-of";

inline constexpr int usage_record_version = 1;
// Whole months, besides the present one.
inline constexpr int usage_months_kept = 13;
inline constexpr std::size_t record_part_bytes = 512 << 10;

// QUOTA.2026-12. A name that would be too long is cut, and gets a hash.
std::string record_name(std::string_view quota, WallTime month);

// Whether a record of `month` may be deleted at `now`.
inline bool is_expired(WallTime month, WallTime now) { return month < add_months(now, -usage_months_kept); }

// The parts are stored first, under new names, and the head then names them. So a month changes in one step.
struct RecordObjects {
  std::string head;
  std::vector<std::string> parts;
  std::vector<std::string> part_names;
};
// `attempt` goes into the names of the parts, and must differ for each call.
RecordObjects write_record(const UsageMonth& month, std::uint32_t attempt);

// Gathers heads and parts, in any order.
class RecordReader {
 public:
  struct Result {
    std::vector<UsageMonth> months;   // By quota, and then by time.
    std::vector<std::string> faults;  // A sentence for each record that is left out.
  };

  // Returns the names of the parts that the object needs.
  std::vector<std::string> add(const Field& object);
  Result finish() &&;

 private:
  std::map<std::string, UsageMonth> heads_;
  std::map<std::string, UsageMonth> parts_;
  std::vector<std::string> faults_;
};

// "1.5" for 1500, with no exponent.
std::string milli_text(Milli amount);
// Throws BadInput.
Milli read_milli(const Field& field);

}  // namespace allot
