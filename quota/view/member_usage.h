#pragma once

#include "admission/json/writer.h"
#include "quota/ledger/account.h"
#include "quota/usage/month.h"

// A namespace's own usage in the present month, which its AppliedQuota has as `status.usage`.
namespace allot {

// It has a row for each key, with no share. Nothing until the quota has a record.
std::optional<UsageMonth> member_usage(const Membership& membership);

void write_member_usage(JsonWriter& out, const UsageMonth& usage);
// From a whole AppliedQuota. Throws BadInput.
std::optional<UsageMonth> read_member_usage(const Field& applied_quota);

}  // namespace allot
