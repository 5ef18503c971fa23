snapshots:
  - name: member_history
    relation: ref('stg_members')
    config:
      unique_key: member_id
      strategy: timestamp
      updated_at: updated_at
