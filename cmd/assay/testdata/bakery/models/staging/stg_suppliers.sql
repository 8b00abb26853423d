select typed.*, as_text.supplier_id as code
from {{ source('files', 'suppliers') }} as typed
join {{ source('files', 'suppliers_as_text') }} as as_text using (name)
