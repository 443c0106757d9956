/* How a contract's log becomes its status. */
#include "unit/windows/scratch.h"

#include "contracts/windows/runner.h"

static enum sbx_contract_status status_of(const char *log)
{
    return sbx_contract_judge(&here.arena, sbx_split(&here.arena, log, '\n')).status;
}

static void it_holds_only_with_a_claim_and_a_control(void **state)
{
    (void)state;
    assert_int_equal(status_of("saw: a\nclaim: b\ncontrol: c"), SBX_CONTRACT_HOLDS);
    assert_int_equal(status_of("claim: b\nsaw: control: c"), SBX_CONTRACT_ERROR);
    assert_int_equal(status_of("control: c"), SBX_CONTRACT_ERROR);
    assert_int_equal(status_of(""), SBX_CONTRACT_ERROR);
}

static void nothing_hides_a_difference_or_an_error(void **state)
{
    (void)state;
    assert_int_equal(status_of("claim: a\nDIFFERS: control: b\ncontrol: c"), SBX_CONTRACT_DIFFERS);
    assert_int_equal(status_of("DIFFERS: claim: a\nskip: b\nerror: c"), SBX_CONTRACT_DIFFERS);
    assert_int_equal(status_of("claim: a\ncontrol: b\nerror: c"), SBX_CONTRACT_ERROR);
    assert_int_equal(status_of("skip: a\nerror: b"), SBX_CONTRACT_ERROR);
    assert_int_equal(status_of("claim: a\ncontrol: b\nskip: c"), SBX_CONTRACT_SKIP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(it_holds_only_with_a_claim_and_a_control),
        scratch_test(nothing_hides_a_difference_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
