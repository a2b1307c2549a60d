INSERT INTO problems (operation, layout, src, acc, dst, op, features, width, length_class,
                      slices_class)
VALUES (:operation, :layout, :src, :acc, :dst, :op, :features, :width, :length_class, :slices_class)
ON CONFLICT DO UPDATE SET id = id
RETURNING id
