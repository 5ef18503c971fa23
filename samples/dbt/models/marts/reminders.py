def model(dbt, session):
    return dbt.ref("member_balances").filter("owed_cents > 0").select("email, owed_cents")
