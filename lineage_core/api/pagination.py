from rest_framework.pagination import LimitOffsetPagination

from lineage_core import limits


class Pagination(LimitOffsetPagination):
    default_limit = 100
    max_limit = limits.PAGE_SIZE
