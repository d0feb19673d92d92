<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-taben-project">
    <comment>Taben project</comment>
    <comment xml:lang="zh_CN">Taben 项目</comment>
    <comment xml:lang="zh_TW">Taben 專案</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="taben"/>
    <glob pattern="*.taben"/>
    <magic priority="80">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="TBEN"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
