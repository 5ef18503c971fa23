{{ union_by_name([ref('stg_loans'), ref('paper_loans')]) }}
